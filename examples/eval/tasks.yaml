# These show the format. They are too few and too easy to tell you anything about a model.
- id: sum
  prompt: What is 17 + 25? Reply with the number alone.
  equals: 42

- id: reverse
  system: Reply with one lower-case word, and nothing else.
  prompt: Spell "drawer" backwards.
  equals: reward

- id: capital
  prompt: What is the capital of France?
  contains: Paris

- id: status
  prompt: Which HTTP status code means that a page was not found?
  contains: 404

- id: weekday
  prompt: Which day of the week comes two days after Saturday?
  regex: (?i)\bmonday\b

- id: date
  prompt: Write the last day of February 2028 as YYYY-MM-DD.
  regex: \b2028-02-29\b

- id: primes
  prompt: List the primes below 12 as a JSON array. Reply with the JSON alone.
  command: node -e 'assert.deepStrictEqual(JSON.parse(fs.readFileSync(0)), [2, 3, 5, 7, 11])'

- id: index
  prompt: In one sentence, what does a database index cost?
  regex: (?i)storage|disk|space|writes

# Six small tasks for a coding agent. They need only Node. The agent doesn't see a task's tests until it has ended.
- &task
  id: duration
  prompt: >-
    parseDuration in duration.mjs reads "90s" but not "1h30m". Make it take any run of whole numbers with the units
    d, h, m, s and ms, with or without spaces between them, and return milliseconds. Anything else, the empty string
    too, must throw a RangeError.
  workspace: duration
  client: claude
  hidden: "*.test.mjs"
  command: node --test

- <<: *task
  id: paginate
  workspace: paginate
  prompt: >-
    Users say that rows go missing between pages, when several have the same time. Fix it. The cursor may take any
    form that survives JSON, rows may be added between two requests, and the last page must give a null cursor.

- <<: *task
  id: split-bill
  workspace: split-bill
  prompt: >-
    The shares from splitBill don't always add up to the total. Round each toward zero, then give the cents that are
    left to those who lost most by that, the earliest first in a tie. A refund is a negative total, and must mirror
    its bill.

- <<: *task
  id: rate-limit
  workspace: rate-limit
  prompt: >-
    A client can make twice its limit by bursting on both sides of a window's end. Make the limit hold over every
    stretch of windowMs, for each key. A request stops counting once it is windowMs old, and a refused one never counts.

- <<: *task
  id: csv-line
  workspace: csv-line
  prompt: >-
    Make toLine and fromLine exact inverses for any non-empty list of strings. Quote as RFC 4180 does, and only cells
    that need it. fromLine must throw a SyntaxError for a quote that is never closed.

- <<: *task
  id: free-slots
  workspace: free-slots
  prompt: >-
    freeSlots sometimes offers a time that is booked, and it reorders its caller's list. Find the causes and fix them.
    Bookings may overlap, and may reach outside the day. No slot may be empty.

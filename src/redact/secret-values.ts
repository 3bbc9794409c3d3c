// Judges a value by itself: is it a secret, or something that only stands where one could?
import * as rules from "./rules.ts";

/**
 * How much a name says. In falling order, its value is a secret if it is any literal, if it is one longish word, if it
 * looks generated, or if it looks random.
 */
export type Suspicion = "password" | "word" | "token" | "key";

const FILE_NAME = /\.(?:csv|json|pem|txt|ya?ml|png|jpg|pdf|zip|gz)$/;

export function isSecret(value: string, suspicion: Suspicion): boolean {
  return value.length >= 3 && hasSecretShape(value, suspicion) && !isPlaceholder(value) && !rules.CODE_WORD.test(value);
}

function hasSecretShape(value: string, suspicion: Suspicion): boolean {
  switch (suspicion) {
    case "password":
      return !isLabel(value);
    case "word":
      return /^\S{6,}$/.test(value) && /[a-z]/i.test(value) && !isLabel(value) && !FILE_NAME.test(value);
    case "token":
      return (
        value.length >= 6 &&
        !FILE_NAME.test(value) &&
        /^[\w+/=.:|~%!@#$*-]+$/.test(value) &&
        /[a-z]/i.test(value) &&
        (/\d\D*\d/.test(value) || looksRandom(value))
      );
    case "key":
      // Hashes and UUIDs make good map keys, and have one case only.
      return (
        value.length >= 24 &&
        /[A-Z]/.test(value) &&
        /[a-z]/.test(value) &&
        /^[\w+/=-]+$/.test(value) &&
        looksRandom(value)
      );
  }
}

export function isPlaceholder(value: string): boolean {
  return rules.PLACEHOLDER.test(value.slice(0, 256));
}

/** Whether a value talks about a secret, or is the code between two strings as in `"password=" + value + "&"`. */
function isLabel(value: string): boolean {
  return (
    /^[\s,;:)\]}]|^\+.*\+$|^\\+[nr]/.test(value) ||
    rules.FIELD_NAME.test(value) ||
    /^[A-Z_]{1,48}_(?:PASSWORD|SECRET|KEY|TOKEN)$/.test(value) ||
    (value.includes(" ") && /[Pp]assword|[Ss]ecret|\bkey|[.:]\s?$|^[A-Z][a-z]+ [a-z]/.test(value))
  );
}

/** Generated text changes between digits, capitals and small letters far more often than names do. */
export function looksRandom(value: string): boolean {
  const sample = value.slice(0, 64);
  const changes = sample.match(/[a-z](?=[A-Z\d])|[A-Z](?=\d)|\d(?=[A-Za-z])/g)?.length ?? 0;
  return sample.length >= 16 && changes * 5 >= sample.length && !/^[A-Z]?[a-z]+(?:[A-Z][a-z]+)+\d?$/.test(sample);
}

/** Variables, as in `process.env`. They are passed in, so that a program or a test can give its own. */
export type Environment = Readonly<Record<string, string | undefined>>;

/** A variable that holds only blanks is not set. */
export const isSet = (value: string | undefined): value is string => Boolean(value?.trim());

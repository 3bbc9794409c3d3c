/** As one word for a POSIX shell. */
export const singleQuoted = (word: string): string => `'${word.replaceAll("'", "'\\''")}'`;

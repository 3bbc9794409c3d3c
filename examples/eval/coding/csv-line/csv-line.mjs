export const toLine = (cells) => cells.join(",");

export const fromLine = (line) => line.split(",");

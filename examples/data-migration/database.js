import Database from "libsql";

const ROWS = 50_000;

/** Makes a database whose table `analytics_old` has Unix timestamps. */
export function createDatabase(file) {
  const db = new Database(file);
  db.exec(`
    CREATE TABLE analytics_old (id INTEGER PRIMARY KEY, user_id INTEGER, event TEXT, created_at INTEGER);
    WITH RECURSIVE counter(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counter WHERE n < ${ROWS})
    INSERT INTO analytics_old
    SELECT n, n * 7919 % 1000, iif(n % 10, 'view', 'purchase'), 1700000000 + n * 61 FROM counter;
  `);
  return db;
}

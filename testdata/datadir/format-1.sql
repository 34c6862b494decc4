-- What format-1/ was made from. TestStoredFormat compares the two.
SET time_zone = '+00:00';
CREATE DATABASE shop CHARACTER SET latin1;
USE test;

CREATE TABLE types (
  id INT PRIMARY KEY,
  ti TINYINT, si SMALLINT, mi MEDIUMINT, i INT, bi BIGINT, ub BIGINT UNSIGNED, bits BIT(12),
  small DECIMAL(10, 2), wide DECIMAL(65, 30), f FLOAT, d DOUBLE,
  day DATE, clock TIME(6), moment DATETIME(6), stamp TIMESTAMP(3) NULL, y YEAR,
  c CHAR(5), vc VARCHAR(20), bin BINARY(3), vb VARBINARY(10),
  tt TINYTEXT, t TEXT, mt MEDIUMTEXT, lt LONGTEXT, tb TINYBLOB, b BLOB, mb MEDIUMBLOB, lb LONGBLOB,
  e ENUM('x', 'y'), s SET('a', 'b', 'c'), j JSON,
  KEY (ti, si, mi, i, bi, ub, bits), KEY (small, wide, f, d), KEY (day, clock, moment, stamp, y),
  KEY (c, vc, bin, vb), KEY (t(3), b(3)), KEY (e, s)
);
INSERT INTO types (id) VALUES (0);
INSERT INTO types VALUES
  (1, -128, -32768, -8388608, -2147483648, -9223372036854775808, 0, 0,
   -12345678.9, -12345678901234567890123456789012345.123456789012345678901234567891, -1.5, -2.25e300,
   '1000-01-01', '-838:59:59', '1000-01-01 00:00:00.000001', '1970-01-01 00:00:01', 1901,
   '', '', '', '', '', '', '', '', '', '', '', '', 'x', '', 'null'),
  (2, 127, 32767, 8388607, 2147483647, 9223372036854775807, 18446744073709551615, 4095,
   0.01, 0.000000000000000000000000000001, 3.25, 0.1,
   '9999-12-31', '12:34:56.789012', '9999-12-31 23:59:59.999999', '2038-01-19 03:14:07.999', 2155,
   'ab', 'Émile 😀 ', X'00FF', X'FF0001', 'tiny', 'straße', 'medium', REPEAT('long ', 1000), X'00', X'01020304', X'FE', X'FF', 'y', 'a,c',
   '{"a": [1, 2.5, "x", true, null], "bb": {"c": 18446744073709551615}}');

CREATE TABLE collations (
  ai VARCHAR(10) COLLATE utf8mb4_0900_ai_ci PRIMARY KEY, cs VARCHAR(10) COLLATE utf8mb4_0900_as_cs UNIQUE,
  general VARCHAR(10) COLLATE utf8mb4_general_ci UNIQUE, unicode VARCHAR(10) COLLATE utf8mb4_unicode_ci UNIQUE,
  bin VARCHAR(10) COLLATE utf8mb4_bin UNIQUE, mb3 VARCHAR(10) CHARSET utf8mb3 UNIQUE, latin VARCHAR(10) CHARSET latin1 UNIQUE
);
INSERT INTO collations VALUES ('Åß a', 'Åß a', 'Åß a', 'Åß a', 'Åß a', 'Åß a', 'Åß a'), ('z ', 'z ', 'z ', 'z ', 'z ', 'z ', 'z ');

CREATE TABLE indexes (
  region CHAR(2), n INT, email VARCHAR(30), score INT, gone INT,
  doubled INT AS (score * 2), halved DOUBLE AS (score / 2) STORED,
  PRIMARY KEY (region, n DESC), UNIQUE (email), KEY (score DESC), KEY prefix (email(2)), KEY (doubled),
  KEY lowered ((LOWER(email))), KEY hidden (halved) INVISIBLE, CHECK (score >= 0)
) COMMENT 'every kind of index';
INSERT INTO indexes (region, n, email, score) VALUES ('eu', 1, 'A@x', 5), ('eu', 2, NULL, 5), ('us', 1, NULL, NULL), ('us', 2, 'b@x', 7);
ALTER TABLE indexes DROP COLUMN gone, ADD COLUMN added VARCHAR(5) NOT NULL DEFAULT 'fill';
CREATE INDEX built_later ON indexes (added, score);
UPDATE indexes SET score = 6 WHERE email = 'a@x';
DELETE FROM indexes WHERE email = 'b@x';

CREATE TABLE heap (a INT, KEY (a));
INSERT INTO heap VALUES (2), (1), (1);

CREATE TABLE parent (id SERIAL);
CREATE TABLE child (parent BIGINT UNSIGNED, made DATETIME DEFAULT CURRENT_TIMESTAMP, FOREIGN KEY (parent) REFERENCES parent (id) ON DELETE CASCADE);
INSERT INTO parent VALUES (NULL), (NULL);
INSERT INTO child VALUES (2, '2020-01-02');
CREATE VIEW scores AS SELECT email, score FROM indexes WHERE score > 5;
CREATE TABLE dropped AS SELECT 1 AS a;
DROP TABLE dropped;

CREATE USER reader IDENTIFIED BY 'secret';
GRANT SELECT ON test.* TO reader;
SET GLOBAL max_connections = 77;

-- In the directory, a transaction that swaps each table's values has left its locks.
CREATE TABLE swap_committed (id INT PRIMARY KEY, s TEXT);
CREATE TABLE swap_abandoned (id INT PRIMARY KEY, s TEXT);
INSERT INTO swap_committed VALUES (1, 'a'), (2, 'b');
INSERT INTO swap_abandoned VALUES (1, 'a'), (2, 'b');

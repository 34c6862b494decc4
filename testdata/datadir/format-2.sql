-- One connection ran this on a server of format 2 with --log-bin, which was then killed. That left format-2/.
-- TestKilledDirectoryOfFormat2 compares the two. Each statement ends a line that is followed by an empty one.
USE test; SET time_zone = '+00:00';

CREATE TABLE wide (
  id INT PRIMARY KEY, small TEXT, apart TEXT, compressed LONGBLOB, j JSON,
  gbk VARCHAR(9) CHARACTER SET gbk, sjis VARCHAR(9) CHARACTER SET sjis, cyrillic VARCHAR(9) CHARACTER SET cp1251,
  wide VARCHAR(9) CHARACTER SET utf16, german VARCHAR(9) COLLATE latin1_german2_ci,
  KEY (gbk), KEY (sjis), KEY (cyrillic), KEY (wide), KEY (german)
);
INSERT INTO wide VALUES
  (1, 'short', REPEAT('nine kB. ', 1000), REPEAT('ab', 50000), JSON_ARRAY(REPEAT('j', 9000)), '中文', '表', 'ёж', '😀', 'Müller'),
  (2, NULL, 'in its row', '', '{}', '', 'a', 'Я', 'z', 'Mueller');

CREATE TABLE indexed (
  id INT PRIMARY KEY, body TEXT, grams TEXT, tags JSON, plane GEOMETRY NOT NULL SRID 0, place POINT NOT NULL SRID 4326,
  FULLTEXT (body), FULLTEXT (grams) WITH PARSER ngram, KEY ((CAST(tags AS UNSIGNED ARRAY))), SPATIAL (plane), SPATIAL (place)
);
INSERT INTO indexed VALUES
  (1, 'quick brown foxes', '数据库', '[1, 2]', ST_GeomFromText('LINESTRING(0 0, 5 5)'), ST_GeomFromText('POINT(52 13)', 4326)),
  (2, 'lazy brown dogs', '管理', '[2, 3]', ST_GeomFromText('POINT(50 50)'), ST_GeomFromText('POINT(-33 151)', 4326));

CREATE TABLE ranged (id INT, day DATE, name VARCHAR(9), PRIMARY KEY (id, day), KEY (name))
  PARTITION BY RANGE (YEAR(day)) SUBPARTITION BY KEY (id) SUBPARTITIONS 2
  (PARTITION old VALUES LESS THAN (2020), PARTITION recent VALUES LESS THAN MAXVALUE);
INSERT INTO ranged VALUES (1, '2019-01-01', 'a'), (2, '2021-01-01', 'b'), (3, '2022-01-01', 'c');
ANALYZE TABLE ranged UPDATE HISTOGRAM ON name;

CREATE TABLE counted (id INT PRIMARY KEY, n INT);
INSERT INTO counted WITH RECURSIVE c (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM c WHERE n < 259)
  SELECT a.n * 260 + b.n, 0 FROM c a, c b;

CREATE FUNCTION twice(n INT) RETURNS INT DETERMINISTIC RETURN 2 * n;

CREATE PROCEDURE bump(which INT) BEGIN DECLARE step INT DEFAULT 1; UPDATE counted SET n = n + step WHERE id = which; END;

CREATE TRIGGER doubling BEFORE UPDATE ON counted FOR EACH ROW SET NEW.n = twice(NEW.n);

CREATE EVENT yearly ON SCHEDULE EVERY 1 YEAR STARTS '2037-01-01' DISABLE DO CALL bump(0);

CREATE ROLE viewer; GRANT SELECT (id, name) ON test.ranged TO viewer; GRANT EXECUTE ON FUNCTION test.twice TO viewer;
CREATE USER reader IDENTIFIED BY 'secret' DEFAULT ROLE viewer PASSWORD HISTORY 2;

XA START 'undecided'; CALL bump(7); XA END 'undecided'; XA PREPARE 'undecided';

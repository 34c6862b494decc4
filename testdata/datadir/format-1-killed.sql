-- One connection ran this on a server of format 1, which was then killed with the connection open.
-- That left format-1-killed/, where nothing has been flushed: all that was committed is in the log.
USE test;
CREATE TABLE owner (id INT AUTO_INCREMENT PRIMARY KEY, name VARCHAR(20) UNIQUE, CONSTRAINT named CHECK (name <> ''));
CREATE TABLE pet (id INT PRIMARY KEY, owner INT, notes TEXT, CONSTRAINT owned FOREIGN KEY (owner) REFERENCES owner (id));
INSERT INTO owner (name) VALUES ('first'), ('second'), ('third');
INSERT INTO pet VALUES (1, 1, REPEAT('long ', 200)), (2, 2, 'short'), (3, 3, NULL);
UPDATE owner SET name = 'renamed' WHERE id = 2;
DELETE FROM pet WHERE id = 3;
CREATE VIEW names AS SELECT name FROM owner;
CREATE TABLE dropped AS SELECT 7 AS a;
DROP TABLE dropped;
CREATE USER reader IDENTIFIED BY 'secret';
GRANT SELECT ON test.* TO reader;
SET GLOBAL max_connections = 77;
CREATE TEMPORARY TABLE passing AS SELECT 1 AS a;
BEGIN;
INSERT INTO pet VALUES (4, 1, 'never committed');

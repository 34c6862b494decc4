-- Everyday jobs of a shop, for `scripts/compare --suite everyday`. Each runs on one connection, and leaves the
-- data as it found it. A line that begins with `N * ` is sent N times, with {i} counting from 1.

== setup
CREATE TABLE ten (n INT PRIMARY KEY);
INSERT INTO ten VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9);
CREATE TABLE number (n INT PRIMARY KEY);
INSERT INTO number SELECT 1 + a.n + 10 * b.n + 100 * c.n + 1000 * d.n + 10000 * e.n + 100000 * f.n FROM ten a, ten b, ten c, ten d, ten e, ten f WHERE f.n < 2 ORDER BY 1;
CREATE TABLE customer (id INT PRIMARY KEY, email VARCHAR(80) NOT NULL UNIQUE, city VARCHAR(30) NOT NULL, referrer INT, profile JSON, KEY (referrer));
INSERT INTO customer SELECT n, CONCAT(LEFT(MD5(n), 12), '@example.com'), CONCAT('City ', CRC32(n) % 300), NULLIF(n DIV 4, 0), JSON_OBJECT('visits', 0, 'tier', n % 5) FROM number WHERE n <= 20000;
CREATE TABLE purchase (id INT PRIMARY KEY, customer INT NOT NULL, state ENUM('new', 'paid', 'sent') NOT NULL, made DATETIME NOT NULL, note VARCHAR(200), KEY (made), FOREIGN KEY (customer) REFERENCES customer (id));
INSERT INTO purchase SELECT n, 1 + CRC32(n) % 19000, IF(n % 50 = 0, 'new', IF(n % 7 = 0, 'paid', 'sent')), '2023-01-01' + INTERVAL n * 9 MINUTE, SHA1(n) FROM number WHERE n <= 60000;
CREATE TABLE item (purchase INT, line INT, product INT NOT NULL, quantity INT NOT NULL, price DECIMAL(8, 2) NOT NULL, PRIMARY KEY (purchase, line), KEY (product), FOREIGN KEY (purchase) REFERENCES purchase (id) ON DELETE CASCADE);
INSERT INTO item SELECT (n + 2) DIV 3, n % 3, CRC32(n) % 2000, 1 + n % 4, n % 5000 / 50 FROM number WHERE n <= 180000;
ANALYZE TABLE customer, purchase, item;

== log in by email
3000 * SELECT id, city FROM customer WHERE email = CONCAT(LEFT(MD5({i}), 12), '@example.com');

== eager loading
1500 * SELECT * FROM item WHERE purchase IN ({i}, 1{i}, 2{i}, 3{i}, 4{i}, {i}1, {i}2, {i}3) ORDER BY purchase, line;

== page with a total
300 * SELECT id, made, state FROM purchase WHERE made >= '2023-03-01' ORDER BY made LIMIT 25 OFFSET {i}0; SELECT COUNT(*) FROM purchase WHERE customer = {i};

== subquery for each row
200 * SELECT c.id, (SELECT MAX(made) FROM purchase p WHERE p.customer = c.id) FROM customer c WHERE c.id BETWEEN {i}00 AND {i}49 ORDER BY c.id;

== who never bought
5 * SELECT COUNT(*) FROM customer c WHERE c.id > {i} AND NOT EXISTS (SELECT 1 FROM purchase p WHERE p.customer = c.id);

== latest of each
3 * SELECT COUNT(*), MAX(id) FROM (SELECT id, ROW_NUMBER() OVER (PARTITION BY customer ORDER BY made DESC) AS place FROM purchase) ranked WHERE place = {i};

== distinct and concatenated
3 * SELECT city, COUNT(DISTINCT p.customer), MD5(GROUP_CONCAT(DISTINCT p.customer % 1{i} ORDER BY p.customer % 1{i})) FROM purchase p JOIN customer c ON c.id = p.customer GROUP BY city ORDER BY 2 DESC, 1 LIMIT 5;

== tree of referrals
20 * WITH RECURSIVE tree AS (SELECT id FROM customer WHERE id = {i} UNION ALL SELECT c.id FROM customer c JOIN tree ON c.referrer = tree.id) SELECT COUNT(*) FROM tree;

== checkout
500 * BEGIN; SELECT id FROM customer WHERE id = {i} FOR UPDATE; INSERT INTO purchase VALUES (100000 + {i}, {i}, 'new', '2025-01-01', NULL); INSERT INTO item VALUES (100000 + {i}, 1, {i}, 1, 9.50), (100000 + {i}, 2, 7, 2, 1.25); COMMIT;
DELETE FROM purchase WHERE id > 100000;

== edit a document
1000 * UPDATE customer SET profile = JSON_SET(profile, '$.visits', {i}) WHERE id = {i};
UPDATE customer SET profile = JSON_SET(profile, '$.visits', 0) WHERE id <= 1000;

== reprice through a join
UPDATE item JOIN purchase ON purchase.id = item.purchase SET price = price + 1 WHERE state = 'paid';
UPDATE item JOIN purchase ON purchase.id = item.purchase SET price = price - 1 WHERE state = 'paid';

== tests in transactions
700 * BEGIN; SAVEPOINT s{i}; INSERT INTO customer (id, email, city) VALUES (50000 + {i}, 't{i}@example.com', 'Test'); SELECT COUNT(*) FROM customer WHERE id >= 50000; ROLLBACK TO SAVEPOINT s{i}; RELEASE SAVEPOINT s{i}; ROLLBACK;

== tests with fixtures
CREATE TABLE fixture (id INT AUTO_INCREMENT PRIMARY KEY, name VARCHAR(20) UNIQUE);
300 * INSERT INTO fixture (name) VALUES ('a{i}'), ('b{i}'); SELECT COUNT(*) FROM fixture; TRUNCATE fixture;
DROP TABLE fixture;

== temporary tables
300 * CREATE TEMPORARY TABLE chosen (id INT PRIMARY KEY) SELECT id FROM purchase WHERE customer = {i}; SELECT SUM(price) FROM item JOIN chosen ON chosen.id = item.purchase; DROP TEMPORARY TABLE chosen;

== archive and reshape
CREATE TABLE archive (PRIMARY KEY (purchase, line)) SELECT * FROM item;
ALTER TABLE archive ADD KEY (product, price);
ALTER TABLE archive MODIFY quantity BIGINT NOT NULL;
DROP TABLE archive;

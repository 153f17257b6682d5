-- 200,000 JSON documents of about 5 KB.
CREATE TABLE docs (id char(32) PRIMARY KEY, views int NOT NULL, body longtext NOT NULL);
CREATE TABLE parts (n int PRIMARY KEY, items longtext);
INSERT INTO parts SELECT n.seq, json_arrayagg(json_object('sku', md5(concat(n.seq, '.', i.seq)), 'quantity', i.seq, 'title', concat('item ', md5(concat(i.seq, '.', n.seq)))))
FROM seq_0_to_4999 n, seq_1_to_45 i GROUP BY n.seq;
INSERT INTO docs SELECT md5(seq), 0, concat('{"id": ', seq, ', "items": ', items, '}') FROM seq_1_to_200000 STRAIGHT_JOIN parts ON n = seq % 5000;
DROP TABLE parts;

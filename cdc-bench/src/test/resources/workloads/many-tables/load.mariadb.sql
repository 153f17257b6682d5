-- An application's schema: 400 tables of 5,000 rows.
DELIMITER //
FOR n IN 1 .. 400 DO
  EXECUTE IMMEDIATE concat('CREATE TABLE t', n, ' (id bigint PRIMARY KEY, owner_id int, name text, price decimal(10,2), active boolean, created_at timestamp NULL)');
  EXECUTE IMMEDIATE concat('INSERT INTO t', n, ' SELECT seq, seq % 97, md5(seq * ', n, '), round(seq / 7.0, 2), seq % 3 = 0,',
                           ' timestamp ''2026-01-01 00:00:00'' + INTERVAL seq MINUTE FROM seq_1_to_5000');
END FOR //

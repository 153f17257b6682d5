-- 400,000 updates, a thousand in each table.
DELIMITER //
FOR r IN 0 .. 19 DO FOR n IN 1 .. 400 DO
  EXECUTE IMMEDIATE concat('UPDATE seq_0_to_49 k STRAIGHT_JOIN t', n, ' ON id = 1 + (', r, ' * 50 + k.seq) * 37 % 5000 SET price = price + 1');
END FOR; END FOR //

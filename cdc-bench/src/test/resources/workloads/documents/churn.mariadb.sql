-- 100,000 updates spread over the table: three in four leave the document alone.
DELIMITER //
FOR r IN 0 .. 999 DO
  UPDATE seq_0_to_99 k STRAIGHT_JOIN docs ON id = md5(1 + (r * 100 + k.seq) * 7919 % 200000)
     SET views = views + (k.seq < 75), body = if(k.seq < 75, body, concat('{"seen": true, ', substr(body, 2)));
END FOR //

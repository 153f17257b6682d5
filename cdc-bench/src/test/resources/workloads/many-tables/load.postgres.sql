-- An application's schema: 400 tables of 5,000 rows.
DO $$ BEGIN FOR n IN 1 .. 400 LOOP
  EXECUTE format('CREATE TABLE t%s (id bigint PRIMARY KEY, owner_id int, name text, price numeric(10,2), active boolean, created_at timestamptz)', n);
  EXECUTE format('INSERT INTO t%s SELECT g, g %% 97, md5((g * %1$s)::text), g / 7.0, g %% 3 = 0, timestamptz ''2026-01-01'' + g * interval ''1 min'''
                 ' FROM generate_series(1, 5000) g', n);
  COMMIT;
END LOOP; END $$;

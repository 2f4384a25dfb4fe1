SELECT name FROM results WHERE mark >= 40 ORDER BY name;

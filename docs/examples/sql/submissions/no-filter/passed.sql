SELECT name FROM results ORDER BY name;

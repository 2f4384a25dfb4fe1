{ for (i = 1; i <= NF; i++) if (!seen[$i]++) different++ }
END { print different " different words" }

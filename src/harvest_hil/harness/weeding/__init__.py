"""`kind: weeding`: a robot that treats each weed and spares the maize."""

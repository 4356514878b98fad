"""Where samples gather, and how pictures are developed from them: the host's side of shaders/film/."""

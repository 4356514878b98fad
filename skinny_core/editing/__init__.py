"""Models for playback and editing, free of the GPU and of Qt."""

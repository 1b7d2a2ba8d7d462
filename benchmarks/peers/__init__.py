"""streamasr beside pocketsphinx and faster-whisper."""

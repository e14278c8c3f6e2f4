"""Meeting other tools: torchaudio's interface, torchaudio itself, and OpenFst."""

"""The thin Python layer over the engine: how a run starts, goes through its epochs, and is kept safe."""

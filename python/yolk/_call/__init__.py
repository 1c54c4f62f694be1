"""What a call does once its code exists: check the arguments, run, and hand back results."""

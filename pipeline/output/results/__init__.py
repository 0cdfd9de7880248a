"""Reading what the job wrote, without Ray or torch."""

"""The simulations and their exact answers. Nothing here knows about the screen."""

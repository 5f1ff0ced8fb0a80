"""The steps of the method, and the fitted model that they lead to."""

"""What is flown: the airframe, the flight controller, and the controller's gains and settings."""

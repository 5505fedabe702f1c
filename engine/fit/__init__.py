"""From a log of offers or bookings to a scenario. The way in is engine.fit.fitting.fit."""

package huginn;

/** A class without tests. Surefire fetches what it needs to run tests only once it has a class to look at. */
public class Probe {}

// Package java knows how a JVM spells things: the names of classes and methods, descriptors, modified UTF-8,
// the JDK's packages, and the names that it makes up for generated classes.
//
// An internal name is the one that the VM holds: java/lang/String, in modified UTF-8. A printed name is the one
// that people read: java.lang.String, in standard UTF-8.
package java

// Package classfile reads and writes Java bytecode and class files, as chapters 4 and 6 of the
// Java Virtual Machine Specification define them. It keeps constant pool indices as they are,
// because replay files refer to them.
package classfile

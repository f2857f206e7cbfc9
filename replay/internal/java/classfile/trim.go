package classfile

import "slices"

// KeepCode takes the code from all methods but the chosen ones, and makes them native. The class keeps its
// place in the hierarchy and its table of virtual methods. Only a JVM that does not verify it loads it.
func (c *Class) KeepCode(keep func(name, descriptor string) bool) {
	methods := c.Methods[:0]
	for _, method := range c.Methods {
		name, descriptor := c.Pool.Text(method.Name), c.Pool.Text(method.Descriptor)
		switch {
		// A JVM looks into finalize to see whether it does anything.
		case method.Access&(Abstract|Native) != 0 || name == "finalize" || keep(name, descriptor):
		case name == "<init>" || name == "<clinit>":
			continue
		default:
			method.Access |= Native
			method.Attributes = slices.DeleteFunc(slices.Clone(method.Attributes), func(a Attribute) bool {
				return c.Pool.Text(a.Name) == "Code"
			})
		}
		methods = append(methods, method)
	}
	c.Methods = methods
}

package java

import "strings"

// A Package is what the name of a class's package tells about where the class comes from.
type Package uint8

// The traits of a package.
const (
	// InJDK marks a tree of packages in which some JDK has classes. Libraries may have some too, as in javax.
	InJDK Package = 1 << iota
	// JDKOnly marks one in which no library is expected to.
	JDKOnly
	// Reserved marks one in which a JVM takes no class from a jar.
	Reserved
	// Boot marks one whose classes the boot loader defines.
	Boot
)

// Has reports whether the package has a trait.
func (p Package) Has(trait Package) bool { return p&trait != 0 }

// packages lists the JDK's trees of packages. The first prefix that matches counts.
var packages = [...]struct {
	prefix string
	traits Package
}{
	{"java/sql/", InJDK | JDKOnly | Reserved},
	{"java/net/http/", InJDK | JDKOnly | Reserved},
	{"java/", InJDK | JDKOnly | Reserved | Boot},

	{"jdk/internal/net/http/", InJDK | JDKOnly | Reserved},
	{"jdk/internal/", InJDK | JDKOnly | Reserved | Boot},
	{"jdk/jfr/", InJDK | JDKOnly | Boot},
	{"jdk/xml/", InJDK | JDKOnly | Boot},
	{"jdk/", InJDK | JDKOnly},

	{"sun/reflect/", InJDK | JDKOnly | Reserved | Boot},
	{"sun/tools/", InJDK | JDKOnly},
	{"sun/util/resources/cldr/provider/", InJDK | JDKOnly},
	{"sun/", InJDK | JDKOnly | Boot},

	{"com/sun/tools/", InJDK | JDKOnly},
	{"com/sun/org/apache/", InJDK | Boot},
	{"com/sun/crypto/", InJDK | Boot},
	{"com/sun/jmx/", InJDK | Boot},
	{"com/sun/", InJDK},
	{"com/oracle/", InJDK},

	{"javax/crypto/", InJDK | Boot},
	{"javax/management/", InJDK | Boot},
	{"javax/naming/", InJDK | Boot},
	{"javax/net/", InJDK | Boot},
	{"javax/security/auth/", InJDK | Boot},
	{"javax/swing/", InJDK | Boot},
	{"javax/", InJDK},

	{"org/w3c/dom/", InJDK | Boot},
	{"org/xml/sax/", InJDK | Boot},
	{"org/w3c/", InJDK},
	{"org/xml/", InJDK},
	{"org/ietf/", InJDK},
	{"org/jcp/", InJDK},
	{"org/omg/", InJDK},
}

// PackageOf returns the traits of the package of the class with an internal name. An application's has none.
func PackageOf(class string) Package {
	for i := range packages {
		if strings.HasPrefix(class, packages[i].prefix) {
			return packages[i].traits
		}
	}
	return 0
}

// standardModules are the modules of Java SE and the JDK that have a name in java, less that prefix. Libraries have
// others, such as java.ws.rs, and java.xml.bind since it left the JDK.
const standardModules = " base compiler datatransfer desktop instrument logging management management.rmi naming " +
	"net.http prefs rmi scripting se security.jgss security.sasl smartcardio sql sql.rowset transaction.xa xml " +
	"xml.crypto "

// InJDKModule reports whether a class, given its internal name and that of its module, is one of the JDK's.
func InJDKModule(class, module string) bool {
	if name, ok := strings.CutPrefix(module, "java."); ok {
		return strings.Contains(standardModules, " "+name+" ")
	}
	name, ok := strings.CutPrefix(module, "jdk.")
	for _, generated := range [...]string{"proxy", "MHProxy", "translet"} {
		ok = ok && !strings.HasPrefix(name, generated)
	}
	return ok && (PackageOf(class).Has(InJDK) || name == "jsobject" || strings.HasPrefix(name, "internal."))
}

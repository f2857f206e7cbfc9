package snapshot

// A visitor is shown each reference in a snapshot, and may change it. It is shown zeros too.
type visitor struct {
	loader func(*LoaderID)
	class  func(*ClassID)
	method func(*MethodID)
	object func(*ObjectID)
}

func (v visitor) inSnapshot(s *Snapshot) {
	v.inTask(&s.Task)
	v.inInvocation(s.Invocation)
	for _, loader := range s.Loaders {
		for i := range loader.Sees {
			v.class(&loader.Sees[i])
		}
	}
	for i := range s.Classes {
		v.inClass(&s.Classes[i])
	}
	for i := range s.Methods {
		v.inMethod(&s.Methods[i])
	}
	for i := range s.Objects {
		v.inObject(&s.Objects[i])
	}
}

func (v visitor) inInvocation(call *Invocation) {
	if call == nil {
		return
	}
	for i := range call.Arguments {
		v.object(&call.Arguments[i].Object)
	}
}

func (v visitor) inTask(task *Task) {
	v.method(&task.Method)
	for i := range task.Inlined {
		v.method(&task.Inlined[i].Method)
	}
}

func (v visitor) inClass(class *Class) {
	v.loader(&class.Loader)
	v.class(&class.Element)
	v.class(&class.Host)
	for i := range class.Supertypes {
		v.class(&class.Supertypes[i])
	}
	for i := range class.Resolved {
		v.class(&class.Resolved[i])
	}
	v.inFields(class.Statics)
}

func (v visitor) inFields(fields []Field) {
	for i := range fields {
		v.class(&fields[i].Class)
		v.object(&fields[i].Object)
	}
}

func (v visitor) inMethod(method *Method) {
	v.class(&method.Class)
	v.inSites(method)
	if method.Profile != nil {
		v.inProfile(method.Profile)
	}
}

func (v visitor) inSites(method *Method) {
	for i := range method.Calls {
		call := &method.Calls[i]
		v.method(&call.Adapter)
		v.object(&call.Appendix)
		v.object(&call.Type)
	}
	for i := range method.Constants {
		v.object(&method.Constants[i].Object)
	}
}

func (v visitor) inProfile(profile *Profile) {
	for i := range profile.Records {
		record := &profile.Records[i]
		for j := range record.Receivers {
			v.class(&record.Receivers[j].Class)
		}
		v.inTypes(record.Arguments)
		v.class(&record.Result.Class)
	}
	for i := range profile.ExtraTraps {
		v.method(&profile.ExtraTraps[i].Speculation)
	}
	v.inTypes(profile.Parameters)
}

func (v visitor) inTypes(types []SeenType) {
	for i := range types {
		v.class(&types[i].Class)
	}
}

func (v visitor) inObject(object *Object) {
	v.class(&object.Class)
	v.method(&object.Target)
	v.inFields(object.Fields)
	for i := range object.Elements {
		v.object(&object.Elements[i].Object)
	}
}

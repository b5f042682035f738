using System.Reflection;

namespace DryadNet.Planner.Analysis;

/// <summary>
/// The program's own code that a job can run, by rapid type analysis: a virtual call leads only to the overrides in those types of which
/// the job can have an object.
/// </summary>
internal sealed class Reach
{
    private static readonly TypeCache<MethodBase[]> CalledByLibraries = new(FindOverrides);
    private static readonly TypeCache<MethodBase[]> Accessors = new(FindAccessors);
    private static readonly TypeCache<MethodBase[]> NamedMethods = new(FindPublicMethods);
    private static readonly TypeCache<MemberInfo[]> NamedStatics = new(FindPublicStatics);
    private static readonly TypeCache<FieldInfo[]> PackageSettings = new(FindSettings);
    private static readonly TypeCache<Type[]> Parts = new(FindParts);

    private readonly Queue<MethodBase> _pending = [];
    private readonly HashSet<MethodInfo> _virtualCalls = [];
    private readonly HashSet<Type> _live = [];
    private readonly HashSet<Type> _exposed = [];
    private readonly HashSet<(Type, MethodInfo)> _dispatched = [];

    // Whether the code makes objects, calls methods or reads members that it finds by name.
    private bool _createsByName;
    private bool _callsByName;
    private bool _readsByName;

    public HashSet<MethodBase> Methods { get; } = [];

    public HashSet<FieldInfo> Read { get; } = [];

    public HashSet<FieldInfo> Written { get; } = [];

    /// <summary>The static fields that the code reads, in the order found.</summary>
    public List<FieldInfo> Statics { get; } = [];

    public void Add(MethodBase? method)
    {
        if (method?.DeclaringType is not null && Methods.Add(method))
        {
            _pending.Enqueue(method);
        }
    }

    /// <summary>A call that an override may answer.</summary>
    public void AddCall(MethodBase? method)
    {
        Add(method);
        if (method is MethodInfo { IsVirtual: true, IsFinal: false } called && called.IsOwn())
        {
            _virtualCalls.Add(called);
        }
    }

    public void Add(FieldInfo field)
    {
        // The compiler and its source generators keep caches in statics.
        Type owner = field.DeclaringType!;
        if (
            Read.Add(field)
            && field is { IsStatic: true, IsLiteral: false }
            && !owner.Name.StartsWith('<')
            && owner.Namespace?.StartsWith("System.", StringComparison.Ordinal) != true
            && owner.BaseType?.Name != "JsonSerializerContext"
        )
        {
            Statics.Add(field);
            Add(owner.TypeInitializer);
        }
    }

    /// <summary>A type of which the job has an object. Libraries can call its overrides, such as ToString and CompareTo.</summary>
    public void AddObject(Type type)
    {
        if (type.IsOwn() && !type.IsAbstract && !type.IsAnonymous() && _live.Add(type))
        {
            Array.ForEach(CalledByLibraries[type], Add);
        }
    }

    /// <summary>A type whose objects come from elsewhere, as rows do, or which a library such as a serializer may reflect on.</summary>
    public void Expose(Type type)
    {
        const int MostNesting = 12;
        if (Frame.IsScalar(type) || !_exposed.Add(type) || type.Nesting() > MostNesting)
        {
            return;
        }

        Array.ForEach(type.HasElementType ? [type.GetElementType()!] : type.GenericTypeArguments, Expose);
        if (type.IsOwn() && !type.IsAnonymous())
        {
            AddObject(type);
            Array.ForEach(Accessors[type], AddCall);
            Array.ForEach(type.IsAbstract ? OwnCode.Subtypes(type) : [], Expose);
            Array.ForEach(Parts[type], Expose);
        }
    }

    /// <summary>Follows all that was added.</summary>
    public void Complete()
    {
        do
        {
            while (_pending.TryDequeue(out MethodBase? method))
            {
                Follow(method);
            }

            foreach (Type type in _callsByName ? _live.Union(_exposed).ToArray() : [])
            {
                Array.ForEach(NamedMethods[type], Add);
            }

            foreach (MemberInfo member in _readsByName ? _exposed.SelectMany(type => NamedStatics[type]).ToArray() : [])
            {
                Add(member as MethodBase);
                if (member is FieldInfo field)
                {
                    Add(field);
                }
            }

            foreach (MethodInfo call in _virtualCalls.ToArray())
            {
                Type declaring = call.DeclaringType!;
                if (
                    (_createsByName || _exposed.Contains(declaring))
                    && call.Name is not ("PrintMembers" or "get_EqualityContract" or "<Clone>$" or "Equals")
                )
                {
                    Array.ForEach(OwnCode.Subtypes(declaring), _createsByName ? Expose : AddObject);
                }

                foreach (Type type in _live.Where(type => declaring.IsAssignableFrom(type) && _dispatched.Add((type, call))))
                {
                    Add(type == declaring ? call : OwnCode.Implementation(type, call));
                }
            }
        } while (_pending.Count > 0);
    }

    private static MethodBase[] FindOverrides(Type type) =>
        [
            .. type.Lineage()
                .TakeWhile(level => level.IsOwn())
                .SelectMany(level => level.GetMethods(TypeFacts.DeclaredInstance))
                .Where(method => method.IsVirtual && !method.GetBaseDefinition().IsOwn()),
            .. type.GetInterfaces()
                .Where(face => !face.IsOwn())
                .SelectMany(face => type.GetInterfaceMap(face).TargetMethods)
                .OfType<MethodInfo>(),
        ];

    /// <summary>The types of its fields, and those that a serializer's attributes name, as in <c>[JsonConverter(typeof(Cents))]</c>.</summary>
    private static Type[] FindParts(Type type) =>
        [
            .. type.InstanceFields().Select(field => field.FieldType),
            .. type.GetProperties()
                .Append<MemberInfo>(type)
                .SelectMany(member => member.CustomAttributes)
                .Where(mark => mark.AttributeType.Name.EndsWith("ConverterAttribute", StringComparison.Ordinal))
                .SelectMany(mark => mark.ConstructorArguments.Select(argument => argument.Value).OfType<Type>()),
        ];

    private static MethodBase[] FindPublicMethods(Type type) =>
        type.IsOwn() ? [.. type.GetMethods().Where(method => method.IsOwn() && !method.ContainsGenericParameters)] : [];

    private static MemberInfo[] FindPublicStatics(Type type) =>
        type.IsOwn() && !type.IsEnum && !type.ContainsGenericParameters
            ?
            [
                .. type.GetFields(BindingFlags.Static | BindingFlags.Public),
                .. type.GetProperties(BindingFlags.Static | BindingFlags.Public)
                    .Select(property => property.GetMethod)
                    .OfType<MethodInfo>(),
            ]
            : [];

    private static MethodBase[] FindAccessors(Type type) =>
        [
            .. type.GetConstructors(),
            .. type.GetProperties(BindingFlags.Instance | BindingFlags.Public).SelectMany(property => property.GetAccessors()),
        ];

    /// <summary>The static settings of a package's class, such as <c>JsonConvert.DefaultSettings</c>, which its methods may read.</summary>
    private static FieldInfo[] FindSettings(Type type) =>
        !type.IsOfPackage()
            ? []
            : Array.FindAll(
                type.GetFields(TypeFacts.DeclaredStatic),
                field =>
                    field is { IsInitOnly: false, IsLiteral: false }
                    && (field.IsPublic || type.GetProperty(field.SourceName(), TypeFacts.DeclaredStatic)?.SetMethod is { IsPublic: true })
            );

    private void Follow(MethodBase method)
    {
        Type owner = method.DeclaringType!;
        if (!method.IsOwn())
        {
            Array.ForEach(method.IsGenericMethod ? method.GetGenericArguments() : [], Expose);
            Array.ForEach(PackageSettings[owner], Add);
            _createsByName |= owner == typeof(Activator) && !method.IsGenericMethod;
            _readsByName |= (owner == typeof(PropertyInfo) || owner == typeof(FieldInfo)) && method.Name == "GetValue";
            _callsByName |= (owner == typeof(MethodBase) && method.Name == "Invoke") || owner.Namespace == "Microsoft.CSharp.RuntimeBinder";
            return;
        }

        if (method is ConstructorInfo { IsStatic: false })
        {
            AddObject(owner);
        }

        MethodUses uses = MethodUses.Of(method);
        Written.UnionWith(uses.Written);
        foreach (MethodBase called in uses.Calls)
        {
            Add(called);
        }

        foreach (MethodInfo called in uses.VirtualCalls)
        {
            AddCall(called);
        }

        foreach (FieldInfo field in uses.Read)
        {
            Add(field);
        }

        foreach (Type type in uses.Types)
        {
            Expose(type);
        }
    }
}

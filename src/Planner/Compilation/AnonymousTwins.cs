using System.Collections.Concurrent;
using System.IO.Hashing;
using System.Reflection;
using System.Text;

namespace DryadNet.Planner.Compilation;

/// <summary>
/// Libraries such as System.Linq.Dynamic.Core emit anonymous types at run time. Those have no file, so no code can be compiled against
/// them and they cannot reach a worker. Each gets a twin: the C# anonymous type of the same properties, in an assembly with a file.
/// </summary>
internal static class AnonymousTwins
{
    private static readonly TypeCache<Type> Twins = new(FindTwin);
    private static readonly ConcurrentDictionary<Type, Type> Originals = [];
    private static readonly ConcurrentDictionary<string, Lazy<Type>> Definitions = [];

    /// <summary>Whether the type is an emitted anonymous one, or is made of one.</summary>
    public static bool AreIn(Type type) =>
        type.HasElementType ? AreIn(type.GetElementType()!)
        : type.IsConstructedGenericType ? Of(type) != type
        : IsEmitted(type);

    public static bool IsEmitted(Type type) => type.Assembly.IsDynamic && type.IsAnonymous();

    /// <summary>The type with a twin in place of each emitted one.</summary>
    public static Type Of(Type type) => Twins[type];

    /// <summary>The type that this one is the twin of, or else itself.</summary>
    public static Type OriginalOf(Type twin) => Originals.GetValueOrDefault(twin, twin);

    public static PropertyInfo[] PropertiesOf(Type anonymous) =>
        [.. anonymous.GetProperties(BindingFlags.Public | BindingFlags.Instance | BindingFlags.DeclaredOnly).OrderBy(p => p.MetadataToken)];

    private static Type FindTwin(Type type)
    {
        Type twin = type;
        if (type.IsArray)
        {
            Type element = Of(type.GetElementType()!);
            twin = type.IsSZArray ? element.MakeArrayType() : element.MakeArrayType(type.GetArrayRank());
        }
        else if (IsEmitted(type))
        {
            PropertyInfo[] properties = PropertiesOf(type);
            string[] names = [.. properties.Select(property => property.Name)];
            Type definition = Definitions.GetOrAdd(string.Join('\0', names), key => new(() => Define(key, names))).Value;
            twin =
                names.Length == 0 ? definition : definition.MakeGenericType([.. properties.Select(property => Of(property.PropertyType))]);
        }
        else if (type.IsConstructedGenericType && Array.Exists(type.GenericTypeArguments, AreIn))
        {
            twin = type.GetGenericTypeDefinition().MakeGenericType(Array.ConvertAll(type.GenericTypeArguments, Of));
        }

        if (twin != type)
        {
            Originals[twin] = type;
        }

        return twin;
    }

    private static Type Define(string key, string[] names)
    {
        string name = $"Anonymous{XxHash128.HashToUInt128(Encoding.UTF8.GetBytes(key)):x32}";
        Assembly assembly = AssemblyFiles.Load(name, RoslynCompiler.CompileAnonymousType(name, names));
        return assembly.GetTypes().Single(type => type.IsAnonymous());
    }
}

using System.Reflection;
using System.Runtime.CompilerServices;

namespace DryadNet.Vertex;

/// <summary>Small questions about types, and their names as a user would write them.</summary>
internal static class TypeFacts
{
    public const BindingFlags DeclaredInstance =
        BindingFlags.Instance | BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.DeclaredOnly;
    public const BindingFlags DeclaredStatic =
        BindingFlags.Static | BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.DeclaredOnly;

    /// <summary>The type, then its base classes.</summary>
    public static IEnumerable<Type> Lineage(this Type type)
    {
        for (Type? level = type; level != null; level = level.BaseType)
        {
            yield return level;
        }
    }

    /// <summary>All instance fields, those of base classes first, in an order that is the same in every process.</summary>
    public static FieldInfo[] InstanceFields(this Type type) =>
        [.. type.Lineage().Reverse().SelectMany(level => level.GetFields(DeclaredInstance).OrderBy(field => field.MetadataToken))];

    /// <summary>The full name without type arguments. Comparing it, unlike <c>typeof</c>, loads no assembly.</summary>
    public static string DefinitionName(this Type type) =>
        (type.IsGenericType ? type.GetGenericTypeDefinition() : type).FullName ?? type.Name;

    /// <summary>The constructed form of a generic interface that the type implements.</summary>
    public static Type? Implementation(this Type type, Type definition) =>
        Array.Find(type.GetInterfaces(), face => face.IsGenericType && face.GetGenericTypeDefinition() == definition);

    public static bool IsCompilerGenerated(this MemberInfo member) => member.IsDefined(typeof(CompilerGeneratedAttribute), inherit: false);

    public static bool IsAnonymous(this Type type) =>
        (
            type.Name.StartsWith("<>f__AnonymousType", StringComparison.Ordinal)
            || type.Name.StartsWith("VB$AnonymousType", StringComparison.Ordinal)
        ) && type.IsCompilerGenerated();

    public static bool IsFramework(this Type type) =>
        type.Assembly.GetName().Name is { } name && name.StartsWith("System.", StringComparison.Ordinal);

    public static bool HasFinalizer(this Type type) =>
        type.Lineage().Any(level => level != typeof(object) && level.GetMethod("Finalize", DeclaredInstance, []) != null);

    /// <summary>The number of elements of an inline array, or 0 for any other type.</summary>
    public static int InlineLength(this Type type) => type.IsValueType ? type.GetCustomAttribute<InlineArrayAttribute>()?.Length ?? 0 : 0;

    /// <summary>Whether a variable of this type can only hold values of exactly this type.</summary>
    public static bool IsExact(this Type type) => type.IsArray ? type.GetElementType()!.IsExact() : type.IsValueType || type.IsSealed;

    /// <summary>How deeply type arguments nest. A generic type can mention ever deeper forms of itself, so walks stop at a limit.</summary>
    public static int Nesting(this Type type) =>
        type.HasElementType ? 1 + type.GetElementType()!.Nesting()
        : type.IsConstructedGenericType ? 1 + type.GenericTypeArguments.Max(Nesting)
        : 0;

    /// <summary>The signatures in stored tables hold this text, so it must stay as it is for every type.</summary>
    public static string Display(this Type type)
    {
        if (type.IsArray)
        {
            return $"{type.GetElementType()!.Display()}[{new string(',', type.GetArrayRank() - 1)}]";
        }

        if (type.IsAnonymous())
        {
            return $"{{ {string.Join(", ", type.InstanceFields().Select(SourceName))} }}";
        }

        string name = type.Name.Split('`')[0];
        return type.IsConstructedGenericType ? $"{name}<{string.Join(", ", type.GenericTypeArguments.Select(Display))}>" : name;
    }

    /// <summary>The name of the property, parameter or variable that a compiler made this field for.</summary>
    public static string SourceName(this FieldInfo field) =>
        field.Name switch
        {
            "<>4__this" or "$VB$Me" => "this",
            ['<', not '>', ..] name when name.IndexOf('>') is > 0 and int end => name[1..end],
            string name when name.StartsWith("$VB$Local_", StringComparison.Ordinal) => name["$VB$Local_".Length..],
            string name => name.TrimStart('$').TrimEnd('@'),
        };

    /// <summary>Its methods and constructors, and those of the types nested in it.</summary>
    public static IEnumerable<MethodBase> MethodsWithin(this Type type) =>
        type.GetMembers(DeclaredStatic | DeclaredInstance)
            .SelectMany(member =>
                member is Type nested ? MethodsWithin(nested)
                : member is MethodBase method ? [method]
                : []
            );
}

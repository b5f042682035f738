using System.Reflection;

namespace DryadNet.Storage.Mapping;

/// <summary>What the formats ask about a member's type.</summary>
internal static class Types
{
    /// <summary>Whether a value fits one cell, as opposed to a record or a collection.</summary>
    public static bool IsScalar(Type type)
    {
        type = Nullable.GetUnderlyingType(type) ?? type;
        return type.IsEnum
            || type == typeof(byte[])
            || type == typeof(Uri)
            || type == typeof(Version)
            || Implements(type, typeof(IParsable<>));
    }

    public static bool IsInteger(Type type) =>
        (!type.IsEnum && Type.GetTypeCode(type) is >= TypeCode.SByte and <= TypeCode.UInt64)
        || type == typeof(Int128)
        || type == typeof(UInt128)
        || type == typeof(System.Numerics.BigInteger);

    public static bool IsFloat(Type type) => type == typeof(double) || type == typeof(float) || type == typeof(Half);

    public static bool IsNumber(Type type) => IsInteger(type) || IsFloat(type) || type == typeof(decimal);

    /// <summary>Whether the type implements a generic interface over itself.</summary>
    public static bool Implements(Type type, Type definition) =>
        type.GetInterfaces()
            .Any(face => face.IsGenericType && face.GetGenericTypeDefinition() == definition && face.GenericTypeArguments[0] == type);

    /// <summary>The T of the IEnumerable that the type is or implements.</summary>
    public static Type? ItemOf(Type type) =>
        type.GetInterfaces()
            .Prepend(type)
            .FirstOrDefault(face => face.IsGenericType && face.GetGenericTypeDefinition() == typeof(IEnumerable<>))
            ?.GenericTypeArguments[0];

    /// <summary>The name for a message.</summary>
    public static string Name(Type type) =>
        Nullable.GetUnderlyingType(type) is { } value ? Name(value) + "?"
        : type.Name.Contains("AnonymousType", StringComparison.Ordinal) ? "the anonymous type"
        : type.IsGenericType ? $"{type.Name.Split('`')[0]}<{string.Join(", ", type.GenericTypeArguments.Select(Name))}>"
        : type.Name;
}

using System.Reflection;

namespace DryadNet.Protocol;

/// <summary>What of a record travels. Formatters and <see cref="ProtocolVersion"/> both ask here, so they cannot disagree.</summary>
internal static class RecordShape
{
    public static bool IsRecord(Type type) =>
        !type.IsArray && !type.IsEnum && type.Namespace?.StartsWith(nameof(DryadNet), StringComparison.Ordinal) == true;

    /// <summary>The settable properties, by name, except those whose field is marked <see cref="NonSerializedAttribute"/>.</summary>
    public static PropertyInfo[] Members(Type type) =>
        [
            .. type.GetProperties()
                .Where(property => property.CanWrite && !StaysBehind(property))
                .OrderBy(property => property.Name, StringComparer.Ordinal),
        ];

    /// <summary>The concrete records that an abstract one stands for, by name.</summary>
    public static Type[] Cases(Type union) =>
        [
            .. union
                .Assembly.GetTypes()
                .Where(type => !type.IsAbstract && type.IsSubclassOf(union))
                .OrderBy(type => type.FullName, StringComparer.Ordinal),
        ];

    private static bool StaysBehind(PropertyInfo property) =>
        property
            .DeclaringType!.GetField($"<{property.Name}>k__BackingField", BindingFlags.Instance | BindingFlags.NonPublic)
            ?.IsDefined(typeof(NonSerializedAttribute)) == true;
}

using System.Reflection;

namespace DryadNet.Vertex;

/// <summary>A class or struct whose state is its fields.</summary>
internal sealed class ObjectShape : TypeShape
{
    private static readonly string[] ExceptionFields = ["_message", "_data", "_innerException", "_helpURL", "_source", "_HResult"];

    public ObjectShape(Type type)
        : base(type)
    {
        // Keys come before what may lead back to their object, so that a set in a cycle sees them.
        Fields = [.. StateOf(type).OrderBy(field => field.FieldType.IsValueType || field.FieldType == typeof(string) ? 0 : 1)];
        Parts = [.. Fields.Select(Part.Of)];
        IsMutable = !type.IsValueType && !Array.TrueForAll(type.InstanceFields(), field => field.IsInitOnly);
    }

    public FieldInfo[] Fields { get; }

    public override IReadOnlyList<Part> Parts { get; }

    public override bool IsMutable { get; }

    /// <summary>
    /// The static fields in which a class keeps well-known instances, such as <see cref="DBNull.Value"/>, default
    /// comparers and the members of an enumeration class. Code compares those by reference, so they arrive as themselves.
    /// </summary>
    public FieldInfo[] Singletons =>
        field ??= [
            .. Type.Lineage()
                .SelectMany(level => level.GetFields(TypeFacts.DeclaredStatic).OrderBy(one => one.Name, StringComparer.Ordinal))
                .Where(one => one.IsInitOnly && one.FieldType != typeof(object) && one.FieldType.IsAssignableFrom(Type)),
        ];

    /// <summary>The instance fields that travel.</summary>
    public static IEnumerable<FieldInfo> StateOf(Type type) =>
        type.InstanceFields()
            .Where(field =>
                field.DeclaringType switch
                {
                    var owner when owner == typeof(Exception) => ExceptionFields.Contains(field.Name),

                    // These are made on demand, and point back at their owner.
                    { Name: "PriorityQueue`2", Namespace: "System.Collections.Generic" } => field.FieldType.Name
                        != "UnorderedItemsCollection",
                    { Name: "SortedList", Namespace: "System.Collections" } => field.Name is not ("keyList" or "valueList"),
                    { Namespace: "System.Text.RegularExpressions" } => field.Name is not ("_groupcoll" or "_capcoll"),

                    // F# marks the trees of its maps and sets, and serializes them through callbacks.
                    { Namespace: "Microsoft.FSharp.Collections" } => true,
                    _ => !field.IsDefined(typeof(NonSerializedAttribute)) && !HashCodeFields.IsCache(field),
                }
            );
}

using System.Reflection;
using DryadNet.Vertex;

namespace DryadNet.Storage.Mapping;

/// <summary>
/// The order in which a type's source code lists its members, which reflection does not give. Columns without names rely on it.
/// </summary>
internal static class MemberOrder
{
    /// <summary>
    /// The type's own public properties and fields. Those with a field, their own or the compiler's, are in that field's order.
    /// </summary>
    public static IEnumerable<Member> Declared(Type owner)
    {
        const BindingFlags own = BindingFlags.Instance | BindingFlags.Public | BindingFlags.DeclaredOnly;
        List<(Member Member, int Place)> members = [];
        int place = 0;
        foreach (PropertyInfo property in owner.GetProperties(own).OrderBy(property => property.MetadataToken))
        {
            place = Math.Max(place, owner.GetField($"<{property.Name}>k__BackingField", TypeFacts.DeclaredInstance)?.MetadataToken ?? 0);
            if (property.GetMethod is { IsPublic: true } && property.GetIndexParameters().Length == 0)
            {
                members.Add((new Member(property, property.PropertyType), place));
            }
        }

        members.AddRange(owner.GetFields(own).Select(field => (new Member(field, field.FieldType), field.MetadataToken)));
        return members.OrderBy(each => each.Place).Select(each => each.Member);
    }

    /// <summary>Puts a record's parameters first, in their order, even those whose property it inherits or declares again.</summary>
    public static IEnumerable<Member> ParametersFirst(this IEnumerable<Member> members, Type type)
    {
        MethodInfo? deconstruct = type.Lineage()
            .SelectMany(level => level.GetMethods(TypeFacts.DeclaredInstance))
            .FirstOrDefault(method => method.Name == "Deconstruct" && method.IsCompilerGenerated());
        ParameterInfo[] parameters = deconstruct?.GetParameters() ?? [];
        return members.OrderBy(member => Array.Find(parameters, each => each.Name == member.Name)?.Position ?? parameters.Length);
    }
}

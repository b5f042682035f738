using System.ComponentModel.DataAnnotations.Schema;
using System.Reflection;
using DryadNet.Vertex;

namespace DryadNet.Storage.Mapping;

/// <summary>Finds the types whose public members are not their content, so that a row or a struct of those members would lose it.</summary>
internal static class HiddenState
{
    /// <summary>
    /// Whether the type has fields that no public member shows. In a type of the user's own that can be made from its members, those are
    /// taken for caches and the like.
    /// </summary>
    public static bool IsIn(Type type)
    {
        FieldInfo[] exposed = ExposedFields(type);
        bool hasOtherFields = type.InstanceFields().Any(field => !exposed.Any(field.HasSameMetadataDefinitionAs));
        return type.InlineLength() > 0 || (hasOtherFields && (type.IsFramework() || RecordMap.TryOf(type) is null));
    }

    /// <summary>An element of the user's own passes: it may be a view of other objects, whose properties are all that is wanted.</summary>
    public static void RefuseAsRow(Type element)
    {
        if (RecordMap.Readable(element)[0].Info is not null && element.IsFramework() && IsIn(element))
        {
            throw new DryadPlanException(
                $"{Types.Name(element)} cannot be a row: its public members are not its content. Select what is to be stored."
            );
        }
    }

    public static FieldInfo[] ExposedFields(Type type)
    {
        PropertyInfo[] properties = type.GetProperties(BindingFlags.Instance | BindingFlags.Public);
        return Array.FindAll(
            type.InstanceFields(),
            field =>
                field.IsPublic
                || field.IsDefined(typeof(NotMappedAttribute))
                || properties.Any(property =>
                    property.Name == field.SourceName() || Members.TrivialGetter(property)?.HasSameMetadataDefinitionAs(field) == true
                )
        );
    }
}

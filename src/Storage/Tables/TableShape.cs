using System.Linq.Expressions;
using System.Reflection;
using DryadNet.Vertex;

namespace DryadNet.Storage;

/// <summary>Finds how to make an element from its fields with code that only stores them, so that a query can read just some.</summary>
internal static class TableShape
{
    /// <summary>
    /// From one parameter for each of <see cref="SchemaBuilder.FieldsOf"/> to the element; null if there is no such code.
    /// </summary>
    public static LambdaExpression? OfFields(Type type)
    {
        (string Name, FieldInfo Field)[] fields = SchemaBuilder.KindOf(type) == StoredKind.Object ? SchemaBuilder.FieldsOf(type) : [];
        if (fields.Length == 0 || fields.Length != type.InstanceFields().Length)
        {
            return null;
        }

        ParameterExpression[] parameters =
        [
            .. fields.Select(member => Expression.Parameter(SourceFields.TypeFor(member.Field.FieldType), member.Name)),
        ];
        IEnumerable<ConstructorInfo?> constructors = type.GetConstructors()
            .OrderByDescending(constructor => constructor.GetParameters().Length);
        foreach (ConstructorInfo? constructor in type.IsValueType ? constructors.Append(null) : constructors)
        {
            if ((constructor is null ? [] : Members.TrivialConstructor(constructor)) is not { } passed)
            {
                continue;
            }

            FieldInfo[] rest = [.. fields.Select(member => member.Field).Where(field => !passed.Any(field.HasSameMetadataDefinitionAs))];
            if (rest.All(field => Setter(type, field) is not null))
            {
                NewExpression created = constructor is null ? Expression.New(type) : Expression.New(constructor, passed.Select(ValueOf));
                return Expression.Lambda(
                    rest.Length == 0
                        ? created
                        : Expression.MemberInit(created, rest.Select(field => Expression.Bind(Setter(type, field)!, ValueOf(field)))),
                    parameters
                );
            }
        }

        return null;

        Expression ValueOf(FieldInfo field) =>
            SourceFields.ValueOf(parameters[Array.FindIndex(fields, member => member.Field.HasSameMetadataDefinitionAs(field))]);
    }

    public static LambdaExpression OfWhole(Type fieldType) => SourceFields.Whole(fieldType, "element");

    private static MemberInfo? Setter(Type type, FieldInfo field) =>
        field is { IsPublic: true, IsInitOnly: false }
            ? field
            : type.GetProperties(BindingFlags.Public | BindingFlags.Instance)
                .FirstOrDefault(property =>
                    property.SetMethod is { IsPublic: true } && Members.TrivialSetter(property)?.HasSameMetadataDefinitionAs(field) == true
                );
}

using System.Linq.Expressions;
using DryadNet.Vertex;

namespace DryadNet.Storage;

/// <summary>How a source's fields stand for values, in a <see cref="SourceSchema"/> and in batches: a string is UTF-8 there.</summary>
internal static class SourceFields
{
    public static Type TypeFor(Type value) => value == typeof(string) ? typeof(Utf8Text) : value;

    public static Expression ValueOf(ParameterExpression field) =>
        field.Type == typeof(Utf8Text) ? Expression.Call(field, nameof(Utf8Text.Decode), null) : field;

    /// <summary>The shape of an element that is its own only field. Explain shows the name.</summary>
    public static LambdaExpression Whole(Type fieldType, string name)
    {
        ParameterExpression field = Expression.Parameter(fieldType, name);
        return Expression.Lambda(ValueOf(field), field);
    }
}

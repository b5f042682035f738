using System.Reflection;
using System.Runtime.CompilerServices;
using DryadNet.Vertex;

namespace DryadNet.Storage.Mapping;

/// <summary>Finds what members are when the input lacks them: a parameter's default value, or what an initializer sets.</summary>
internal static class MemberDefaults
{
    /// <summary>
    /// The members with their defaults. An initializer counts if it gives one immutable value, which rows can then share.
    /// </summary>
    public static Member[] Add(Type type, ConstructorInfo? constructor, Member[] members)
    {
        bool hasSetters = members.Any(member => member.Parameter is null);
        object? first = hasSetters ? Blank(type, constructor) : null;
        object? second = first is null ? null : Blank(type, constructor);
        return Array.ConvertAll(
            members,
            member =>
                member.Parameter is { } parameter
                    ? parameter.HasDefaultValue
                        ? member with
                        {
                            HasDefault = true,
                            Default = Of(parameter),
                        }
                        : member
                    : Initial(member, first) is { } value && Types.IsScalar(member.Type) && value.Equals(Initial(member, second))
                        ? member with
                        {
                            HasDefault = true,
                            Default = value,
                        }
                        : member
        );
    }

    /// <summary>An element as its initializers leave it, or null if they could depend on the constructor's arguments.</summary>
    public static object? Blank(Type type, ConstructorInfo? constructor) =>
        constructor is null
            ? type.IsValueType
                ? RuntimeHelpers.GetUninitializedObject(type)
                : null
            : !type.IsAbstract && (constructor.GetParameters().Length == 0 || Members.TrivialConstructor(constructor) is not null)
                ? constructor.Invoke(BindingFlags.DoNotWrapExceptions, null, new object?[constructor.GetParameters().Length], null)
                : null;

    /// <summary>The value of a member in a blank element, or null if that is its type's zero.</summary>
    public static object? Initial(Member member, object? blank)
    {
        object? value = (blank, member.Info) switch
        {
            (not null, FieldInfo field) => field.GetValue(blank),
            (not null, PropertyInfo property) => Members.TrivialGetter(property)?.GetValue(blank)
                ?? BackingField(property)?.GetValue(blank),
            _ => null,
        };
        return value is not null && member.Type.IsValueType && !member.IsNullable && value.Equals(Zero(member.Type)) ? null : value;
    }

    /// <summary>The field of an automatic property. A virtual one has it too, though its getter is not known to be trivial.</summary>
    public static FieldInfo? BackingField(PropertyInfo property) =>
        property.DeclaringType!.GetField($"<{property.Name}>k__BackingField", TypeFacts.DeclaredInstance);

    private static object Zero(Type type) => RuntimeHelpers.GetUninitializedObject(type);

    // Metadata keeps an enum's value as a number, and a struct's default as null.
    private static object? Of(ParameterInfo parameter)
    {
        Type type = parameter.ParameterType,
            plain = Nullable.GetUnderlyingType(type) ?? type;
        return parameter.DefaultValue is not { } value
            ? type.IsValueType && type == plain
                ? Zero(type)
                : null
            : plain.IsEnum
                ? Enum.ToObject(plain, value)
                : value;
    }
}

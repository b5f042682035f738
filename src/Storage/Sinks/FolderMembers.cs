using System.ComponentModel.DataAnnotations.Schema;
using System.Globalization;
using System.Linq.Expressions;
using System.Reflection;
using DryadNet.Storage.Mapping;

namespace DryadNet.Storage;

/// <summary>The members that PartitionBy names, and how their values are spelled in the names of folders.</summary>
internal static class FolderMembers
{
    private static readonly Type[] OtherTypes =
    [
        typeof(string),
        typeof(decimal),
        typeof(Guid),
        typeof(DateOnly),
        typeof(TimeOnly),
        typeof(DateTime),
        typeof(DateTimeOffset),
        typeof(TimeSpan),
    ];

    public static MemberInfo Find(Type element, string name, string option = "PartitionBy")
    {
        MemberInfo[] members =
        [
            .. element
                .GetProperties(BindingFlags.Public | BindingFlags.Instance)
                .Where(p => p.CanRead && p.GetIndexParameters().Length == 0),
            .. element.GetFields(BindingFlags.Public | BindingFlags.Instance),
        ];
        MemberInfo member =
            Array.Find(members, m => m.Name == name)
            ?? Array.Find(members, m => m.Name.Equals(name, StringComparison.OrdinalIgnoreCase) || ColumnName(m) == name)
            ?? throw new DryadPlanException(
                $"{option} names '{name}', but {element.Name} has no such member. "
                    + $"It has: {string.Join(", ", members.Select(m => m.Name))}."
            );
        Type type = AsMember(member).ValueType;
        return type.IsPrimitive || type.IsEnum || OtherTypes.Contains(type)
            ? member
            : throw new DryadPlanException(
                $"PartitionBy names '{name}', whose type {type.Name} cannot be the name of a folder. "
                    + "Use a member that is text, a number, a boolean, an enum, a Guid, a date or a time."
            );
    }

    public static Member AsMember(MemberInfo member) =>
        new(member, (member as PropertyInfo)?.PropertyType ?? ((FieldInfo)member).FieldType);

    /// <summary>The name as the user spelled it, unless the member has a [Column] name, under which readers look for it.</summary>
    public static string FolderName(Type element, string name) => ColumnName(Find(element, name)) ?? name;

    /// <summary>From an element to the text of a member.</summary>
    public static Func<T, string?> Text<T>(string name, Func<Type, Func<object?, string?>> spelling)
    {
        Func<object?, string?> spell = spelling(AsMember(Find(typeof(T), name)).ValueType);
        ParameterExpression element = Expression.Parameter(typeof(T));
        Expression value = Expression.Convert(Expression.MakeMemberAccess(element, Find(typeof(T), name)), typeof(object));
        Func<T, object?> get = Expression.Lambda<Func<T, object?>>(value, element).Compile();
        return item =>
            spell(get(item ?? throw new DryadException($"A null element has no '{name}' to partition by. Filter out nulls first.")));
    }

    public static string? Spell(object? value) =>
        value switch
        {
            bool flag => flag ? "true" : "false",
            IFormattable formattable => formattable.ToString(ValueFormatter.FormatOf(value.GetType()), CultureInfo.InvariantCulture),
            _ => value?.ToString(),
        };

    private static string? ColumnName(MemberInfo member) => member.GetCustomAttribute<ColumnAttribute>()?.Name;
}

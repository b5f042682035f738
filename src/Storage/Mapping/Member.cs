using System.Collections.Concurrent;
using System.ComponentModel.DataAnnotations.Schema;
using System.Linq.Expressions;
using System.Reflection;
using System.Runtime.CompilerServices;
using DryadNet.Vertex;

namespace DryadNet.Storage.Mapping;

/// <summary>A property or field that stands for a column.</summary>
/// <param name="Info">Null when the element itself is the one column.</param>
/// <param name="Type">Its declared type.</param>
internal sealed record Member(MemberInfo? Info, Type Type)
{
    private static readonly MethodInfo NullElementMethod = new Func<DryadException>(NullElement).Method;

    private readonly ColumnAttribute? _attribute = Info?.GetCustomAttribute<ColumnAttribute>();

    /// <summary>The constructor parameter that sets it, if one does.</summary>
    public ParameterInfo? Parameter { get; init; }

    /// <summary>What the format itself calls it, as [JsonPropertyName] does.</summary>
    public string? Alias { get; init; }

    public string Name => Info?.Name ?? "Value";

    public string Column => _attribute?.Name ?? Untyped.EmittedRecords.BlankColumnOf(Info) ?? Name;

    /// <summary>The TypeName of its [Column], such as "decimal(15,2)".</summary>
    public string? ColumnType => _attribute?.TypeName;

    /// <summary>The type without Nullable.</summary>
    public Type ValueType => Nullable.GetUnderlyingType(Type) ?? Type;

    /// <summary>The type of its values in a batch.</summary>
    public Type FieldType => SourceFields.TypeFor(Type);

    /// <summary>Whether it is declared with a question mark.</summary>
    public bool IsNullable => Nullability == NullabilityState.Nullable;

    /// <summary>Whether its declaration rules null out. Code without nullable annotations does so only for value types.</summary>
    public bool IsNeverNull => Nullability == NullabilityState.NotNull;

    /// <summary>Whether its parameter has a default value, or an initializer gives it a constant other than zero.</summary>
    public bool HasDefault { get; init; }

    /// <summary>Its value when the input lacks it, as its own type.</summary>
    public object? Default { get; init; }

    /// <summary>Its default, if it has one and its type cannot hold null. Otherwise null.</summary>
    public object? InPlaceOfNull =>
        HasDefault && Type.IsValueType && !IsNullable ? Default ?? RuntimeHelpers.GetUninitializedObject(Type) : null;

    /// <summary>Whether an input may lack it.</summary>
    public bool IsOptional => HasDefault || IsNullable;

    public bool HasSetter => Info is PropertyInfo { CanWrite: true } or FieldInfo { IsInitOnly: false };

    /// <summary>Whether it holds a value, as opposed to computing one.</summary>
    public bool IsStored =>
        Info is not PropertyInfo property
        || HasSetter
        || (MemberDefaults.BackingField(property) ?? Members.TrivialGetter(property)) is not null;

    private NullabilityState Nullability { get; } =
        Type.IsValueType
            ? Nullable.GetUnderlyingType(Type) is null
                ? NullabilityState.NotNull
                : NullabilityState.Nullable
            : Info switch
            {
                PropertyInfo property => new NullabilityInfoContext().Create(property).ReadState,
                FieldInfo variable => new NullabilityInfoContext().Create(variable).ReadState,
                _ => NullabilityState.Unknown,
            };

    /// <summary>From an element to this member's value, converted to <typeparamref name="TValue"/>.</summary>
    public Func<T, TValue> Getter<T, TValue>() => Getters<T, TValue>.ByName.GetOrAdd(Name, _ => Compile<T, TValue>());

    /// <summary>Its value in an element of any type. It is slow.</summary>
    public object? ValueOf(object element) =>
        Info switch
        {
            FieldInfo variable => variable.GetValue(element),
            PropertyInfo property => property.GetValue(element, BindingFlags.DoNotWrapExceptions, null, null, null),
            _ => element,
        };

    public override string ToString() => $"{Name} ({Types.Name(Type)})";

    private Func<T, TValue> Compile<T, TValue>()
    {
        ParameterExpression element = Expression.Parameter(typeof(T));
        Expression owner = typeof(T).IsValueType
            ? element
            : Expression.Coalesce(element, Expression.Throw(Expression.Call(NullElementMethod), typeof(T)));
        Expression value = Info is null ? element : Expression.MakeMemberAccess(owner, Info);
        return Expression.Lambda<Func<T, TValue>>(Expression.Convert(value, typeof(TValue)), element).Compile();
    }

    private static DryadException NullElement() => new("A null element cannot be written as a row. Filter out nulls first.");

    private static class Getters<T, TValue>
    {
        public static readonly ConcurrentDictionary<string, Func<T, TValue>> ByName = [];
    }
}

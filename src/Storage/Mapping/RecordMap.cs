using System.Collections;
using System.ComponentModel.DataAnnotations.Schema;
using System.Linq.Expressions;
using System.Reflection;
using System.Runtime.CompilerServices;
using DryadNet.Vertex;

namespace DryadNet.Storage.Mapping;

/// <summary>The members of an element type that a source fills, and how an element is made from their values.</summary>
internal sealed class RecordMap
{
    private const BindingFlags Public = BindingFlags.Instance | BindingFlags.Public;
    private static readonly ConditionalWeakTable<Type, RecordMap?> Maps = [];

    private readonly ConstructorInfo? _constructor;

    /// <summary>A null constructor stands for a struct's default value.</summary>
    public RecordMap(Type type, ConstructorInfo? constructor, Member[] members)
    {
        Type = type;
        _constructor = constructor;
        Members = members;
    }

    public Type Type { get; }

    /// <summary>In the order of declaration. Member i is field i of the shape.</summary>
    public Member[] Members { get; }

    /// <summary>Whether the members have no names of their own, as in a tuple or a single value.</summary>
    public bool ByPosition => Members[0].Info is null || Type.IsAssignableTo(typeof(ITuple));

    public static RecordMap Of(Type type) =>
        TryOf(type)
        ?? throw new DryadPlanException(
            $"Rows cannot be read into {Types.Name(type)}: it needs a constructor whose parameters are named like its properties, "
                + "or a constructor without parameters and properties that can be set."
        );

    /// <summary>Null if there is no way to make an element from its members.</summary>
    public static RecordMap? TryOf(Type type) => Maps.GetValue(type, Create);

    /// <summary>The element as its own only column.</summary>
    public static RecordMap Whole(Type type) => new(type, null, [new Member(null, type)]);

    /// <summary>What a sink writes: every public property and field, computed ones too.</summary>
    public static Member[] Readable(Type type)
    {
        if (IsOneColumn(type))
        {
            return [new Member(null, type)];
        }

        Member[] members =
        [
            .. Declared(type)
                .GroupBy(member => member.Name, (_, hidden) => hidden.Last())
                .Where(member => !member.Info!.IsDefined(typeof(NotMappedAttribute)))
                .ParametersFirst(type),
        ];
        return members.Length > 0
            ? members
            : throw new DryadPlanException(
                $"{Types.Name(type)} has no public properties or fields to be columns. Use a record with a member for each column."
            );
    }

    /// <summary>Every public property and field of a type and of the types that it derives from.</summary>
    public static Member[] Declared(Type type) => [.. Lineage(type).SelectMany(MemberOrder.Declared)];

    /// <summary>The members that go into a file, which are those that do not become folders.</summary>
    public static Member[] Written(Type type, string[] partitionBy)
    {
        HiddenState.RefuseAsRow(type);
        return Array.FindAll(Readable(type), member => member.Info is null || !partitionBy.Contains(member.Name)) is [_, ..] members
            ? members
            : throw new DryadPlanException($"PartitionBy names every member of {Types.Name(type)}, which leaves no column for the files.");
    }

    /// <summary>Refuses members that a format of flat rows has no cell for.</summary>
    public static void RequireScalars(Type type, IEnumerable<Member> members, string format)
    {
        if (members.FirstOrDefault(member => !Types.IsScalar(member.Type)) is { } nested)
        {
            throw new DryadPlanException(
                $"{format} has one value in each cell, but the member {nested} of {Types.Name(type)} is not a single value. "
                    + "Flatten it, mark it [NotMapped], or use JSON Lines or Parquet."
            );
        }
    }

    public LambdaExpression Shape()
    {
        ParameterExpression[] fields = [.. Members.Select(member => Expression.Parameter(member.FieldType, member.Name))];
        return Expression.Lambda(Construct(Array.ConvertAll(fields, SourceFields.ValueOf)), fields);
    }

    /// <summary>The element, from one value for each member.</summary>
    public Expression Construct(Expression[] values)
    {
        if (Members[0].Info is null)
        {
            return values[0];
        }

        NewExpression created = _constructor is null
            ? Expression.New(Type)
            : Expression.New(_constructor, _constructor.GetParameters().Select(Argument));
        MemberBinding[] bindings =
        [
            .. Members
                .Zip(values)
                .Where(pair => pair.First.Parameter is null)
                .Select(pair => Expression.Bind(pair.First.Info!, pair.Second)),
        ];
        return bindings.Length == 0 ? created : Expression.MemberInit(created, bindings);

        Expression Argument(ParameterInfo parameter) =>
            Array.FindIndex(Members, member => member.Parameter?.Position == parameter.Position) is >= 0 and int index
                ? values[index]
                : Expression.Default(parameter.ParameterType);
    }

    private static bool IsOneColumn(Type type) => Types.IsScalar(type) || type.IsAssignableTo(typeof(IEnumerable));

    private static IEnumerable<Type> Lineage(Type type) =>
        type.IsInterface ? type.GetInterfaces().Append(type)
        : type.BaseType is { } parent ? Lineage(parent).Append(type)
        : [type];

    private static RecordMap? Create(Type type)
    {
        if (IsOneColumn(type))
        {
            return Whole(type);
        }

        Member[] readable = Readable(type);
        IEnumerable<ConstructorInfo?> constructors = type.IsAbstract ? [] : type.GetConstructors(Public | BindingFlags.NonPublic);
        RecordMap? best = (type.IsValueType ? constructors.Append(null) : constructors)
            .Select(constructor => With(type, constructor, readable))
            .OfType<RecordMap>()
            .OrderByDescending(map => map.Members.Length)
            .ThenByDescending(map => map._constructor is { IsPublic: true })
            .ThenByDescending(map => map._constructor?.GetParameters().Length)
            .FirstOrDefault();
        return best is null ? null : new RecordMap(type, best._constructor, MemberDefaults.Add(type, best._constructor, best.Members));
    }

    private static RecordMap? With(Type type, ConstructorInfo? constructor, Member[] readable)
    {
        Member[] members = [.. readable];
        foreach (ParameterInfo parameter in constructor?.GetParameters() ?? [])
        {
            int index = Find(StringComparison.Ordinal) is >= 0 and int exact ? exact : Find(StringComparison.OrdinalIgnoreCase);
            if (index >= 0)
            {
                members[index] = members[index] with { Parameter = parameter };
            }
            else if (type.GetProperty(parameter.Name ?? "")?.IsDefined(typeof(NotMappedAttribute)) != true)
            {
                return null;
            }

            int Find(StringComparison comparison) =>
                Array.FindIndex(
                    members,
                    member => member.Type == parameter.ParameterType && member.Name.Equals(parameter.Name, comparison)
                );
        }

        members = [.. members.Where(member => member.Parameter is not null || member.HasSetter)];
        return members.Length == 0 ? null : new RecordMap(type, constructor, members);
    }
}

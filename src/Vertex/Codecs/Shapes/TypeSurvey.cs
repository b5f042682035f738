using System.Reflection;

namespace DryadNet.Vertex;

/// <summary>What follows for all values of exactly one type from the declared types that can be reached from it.</summary>
internal sealed class TypeSurvey
{
    private const int MaxNesting = 12;

    private static readonly TypeCache<TypeSurvey> Surveys = new(type => new TypeSurvey(type));

    private TypeSurvey(Type root)
    {
        Shape = TypeShape.Of(root);
        int limit = root.Nesting() + MaxNesting;
        Queue<(Type Type, MemberPath? Path, bool IsHidden)> pending = new([(root, null, false)]);
        HashSet<(Type, bool)> seen = [];
        while (pending.TryDequeue(out (Type Type, MemberPath? Path, bool IsHidden) next))
        {
            TypeShape shape = TypeShape.Of(next.Type);
            Types.Add(next.Type);
            Refusal ??= shape is RefusedShape refused ? MemberPath.Describe(root, next.Path, next.Type, refused.Reason) : null;
            IsClosed &= shape is not (RefusedShape or DelegateShape or AbstractShape) && !IsLookedFor(next.Type);
            IsImmutable &= next.IsHidden || !shape.IsMutable;

            // An immutable surrogate makes its form anew, so nobody can change that.
            bool isHidden = next.IsHidden || shape is SurrogateShape;
            foreach (Part part in shape.ItemType is { } item ? shape.Parts.Append(new Part("[]", item)) : shape.Parts)
            {
                bool isTooDeep = part.Type.Nesting() > limit;
                bool isExact = part.Type.IsExact() && !isTooDeep;
                IsClosed &= isExact;
                IsImmutable &= isExact || isHidden || TypeShape.Of(part.Type) is not ObjectShape and { IsMutable: false };
                if (!isTooDeep && seen.Add((part.Type, isHidden)))
                {
                    pending.Enqueue((part.Type, new MemberPath(next.Path, part.Name), isHidden));
                }
            }
        }
    }

    public TypeShape Shape { get; }

    /// <summary>The first thing within reach that is not data, or null.</summary>
    public string? Refusal { get; }

    /// <summary>Whether all values are data and hold no types but <see cref="Types"/>, so that there is no need to look at them.</summary>
    public bool IsClosed { get; } = true;

    public bool IsImmutable { get; } = true;

    public HashSet<Type> Types { get; } = [];

    public static TypeSurvey Of(Type type) => Surveys[type];

    /// <summary>Whether <see cref="IsClosed"/> holds for whatever a variable of this type contains.</summary>
    public static bool IsClosedVariable(Type type) => type.IsExact() && Of(type).IsClosed;

    /// <summary>Whether walks must come to each value of the type, although it is data.</summary>
    private static bool IsLookedFor(Type type) =>
        type.IsAssignableTo(typeof(MemberInfo))
        || type.IsAssignableTo(typeof(Assembly))
        || type == typeof(DryadCounter)
        || type == typeof(CancellationToken)
        || ConsoleWriters.IsTheirType(type);
}

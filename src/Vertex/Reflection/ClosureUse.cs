using System.Collections.Concurrent;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;

namespace DryadNet.Vertex;

/// <summary>
/// The fields of its target that a delegate can read. A target is a chain of the compiler's closure objects, which may end in the
/// owner: the <c>this</c> of the method that made the lambda. User code cannot name a closure, so following the compiler's own
/// methods finds every read of one. The owner is followed through its methods too, but is needed whole if the code hands it on.
/// </summary>
internal sealed class ClosureUse
{
    private static readonly TypeCache<ConcurrentDictionary<MethodInfo, ClosureUse>> Known = new(_ => new());

    private readonly HashSet<(Module, int)> _read = [];
    private readonly HashSet<(Module, int)> _visited = [];
    private readonly Stack<MethodBase> _pending = [];
    private readonly Type? _owner;
    private bool _ownerEscapes;

    private ClosureUse(MethodInfo method, Type? owner)
    {
        _owner = owner;
        _ownerEscapes =
            owner == null
            || method.IsStatic
            || owner.IsValueType
            || owner.IsFramework()
            || owner.HasFinalizer()
            || TypeShape.Of(owner) is not ObjectShape;
        Follow(method);
        while (_pending.TryPop(out MethodBase? next))
        {
            Scan(next);
        }
    }

    public static ClosureUse Of(MethodInfo method, object target)
    {
        Type? owner = FindOwner(target)?.GetType();
        Type home = owner is null || method.IsCollectible ? method.DeclaringType! : owner;
        return home == owner || owner is null
            ? Known[home].GetOrAdd(method, static (method, owner) => new ClosureUse(method, owner), owner)
            : new ClosureUse(method, owner);
    }

    /// <summary>Whether a field leads to the next object of the chain, rather than to a captured variable.</summary>
    public static bool IsLink(FieldInfo field) => IsOwnerLink(field) || IsClosure(field.FieldType);

    /// <summary>Whether it is enough to have the fields of this object of the chain that <see cref="Reads"/> names.</summary>
    public bool IsPartial(object link) => IsClosure(link.GetType()) || (link.GetType() == _owner && !_ownerEscapes);

    public bool Reads(FieldInfo field) => _read.Contains((field.Module, field.MetadataToken));

    public static bool IsClosure(Type type) =>
        type.Name.StartsWith("<>c", StringComparison.Ordinal) || type.Name.StartsWith("_Closure$__", StringComparison.Ordinal);

    private static bool IsOwnerLink(FieldInfo field) => field.Name is "<>4__this" or "$VB$Me";

    private static object? FindOwner(object? link) =>
        link is null || !IsClosure(link.GetType())
            ? link
            : link.GetType()
                .InstanceFields()
                .Where(IsLink)
                .Select(field => FindOwner(field.GetValue(link)))
                .FirstOrDefault(owner => owner != null);

    private bool IsOwners(MethodBase method) => !method.IsStatic && _owner != null && method.DeclaringType!.IsAssignableFrom(_owner);

    private void Follow(MethodBase method)
    {
        if (_visited.Add((method.Module, method.MetadataToken)))
        {
            _pending.Push(method);
        }
    }

    private void Scan(MethodBase method)
    {
        if (method.GetCustomAttribute<StateMachineAttribute>()?.StateMachineType is { } machine)
        {
            Array.ForEach(machine.GetMethods(TypeFacts.DeclaredInstance), Follow);
        }

        if (Instruction.Decode(method) is not { } body)
        {
            _ownerEscapes = true;
            return;
        }

        bool hasOwner = IsOwners(method);
        for (int i = 0; i < body.Count; i++)
        {
            Instruction instruction = body[i];
            bool loadsOwner = hasOwner && instruction.Is(OpCodes.Ldarg, 0);
            if (instruction.Code == OpCodes.Ldfld || instruction.Code == OpCodes.Ldflda)
            {
                FieldInfo field = instruction.Field(method);
                _read.Add((field.Module, field.MetadataToken));
                loadsOwner = IsOwnerLink(field);
            }
            else if (instruction.Code == OpCodes.Ldtoken && instruction.Member(method) is FieldInfo quoted)
            {
                // An expression tree inside the lambda names the variables that it captures.
                _read.Add((quoted.Module, quoted.MetadataToken));
                _ownerEscapes |= IsOwnerLink(quoted);
            }
            else if (
                instruction.Code.OperandType == OperandType.InlineMethod
                && instruction.Method(method) is { DeclaringType: { } type } called
                && (IsClosure(type) || (called.Name.StartsWith('<') && called.Module == method.Module))
            )
            {
                Follow(called);
            }

            if (loadsOwner && !_ownerEscapes)
            {
                _ownerEscapes = !FollowOwner(method, body, i + 1, above: 0, []);
            }
        }
    }

    /// <summary>
    /// Finds what consumes the owner, which has <paramref name="above"/> values over it on the stack. False if that may hand it on.
    /// </summary>
    private bool FollowOwner(MethodBase method, List<Instruction> body, int at, int above, HashSet<(int, int)> seen)
    {
        for (; seen.Add((at, above)); at++)
        {
            Instruction instruction = body[at];
            OpCode code = instruction.Code;
            if (code == OpCodes.Switch || code == OpCodes.Calli || code == OpCodes.Ret)
            {
                return false;
            }

            MethodBase? called = code.OperandType == OperandType.InlineMethod ? instruction.Method(method) : null;
            if (above == 0 && (code == OpCodes.Ldftn || (code == OpCodes.Dup && body[at + 1].Code == OpCodes.Ldvirtftn)))
            {
                return FollowCall(called ?? body[at + 1].Method(method), isVirtual: code == OpCodes.Dup);
            }

            (int pops, int pushes) = instruction.StackEffect(called);
            if (pops > above)
            {
                bool isReceiver = pops == above + 1;
                return code == OpCodes.Ldfld
                    || code == OpCodes.Ldflda
                    || (code == OpCodes.Stfld && (isReceiver || IsOwnerLink(instruction.Field(method))))
                    || (instruction.IsCall && isReceiver && FollowCall(called!, code == OpCodes.Callvirt))
                    || (code == OpCodes.Stloc && FollowLocal(method, body, instruction.Operand, seen));
            }

            above += pushes - pops;
            if (
                code.FlowControl is FlowControl.Branch or FlowControl.Cond_Branch
                && !FollowOwner(method, body, body.FindIndex(target => target.Offset == instruction.Operand), above, seen)
            )
            {
                return false;
            }

            if (code.FlowControl is FlowControl.Branch or FlowControl.Throw)
            {
                break;
            }
        }

        return true;
    }

    // Optimized state machines keep the owner in a local.
    private bool FollowLocal(MethodBase method, List<Instruction> body, int local, HashSet<(int, int)> seen) =>
        !body.Exists(one => one.Is(OpCodes.Ldloca_S, local) || one.Is(OpCodes.Ldloca, local))
        && Enumerable.Range(0, body.Count).All(i => !body[i].Is(OpCodes.Ldloc, local) || FollowOwner(method, body, i + 1, above: 0, seen));

    private bool FollowCall(MethodBase called, bool isVirtual)
    {
        // Methods of a generic state machine are scanned in their open form, so types are compared by definition.
        if (called.IsStatic || !_owner!.Lineage().Any(level => level.HasSameMetadataDefinitionAs(called.DeclaringType!)))
        {
            return false;
        }

        // Following every method of that name is simpler than resolving the override, and errs on the safe side.
        IEnumerable<MethodBase> candidates = _owner!
            .Lineage()
            .SelectMany(level => level.GetMethods(TypeFacts.DeclaredInstance))
            .Where(other =>
                other.HasSameMetadataDefinitionAs(called) || (isVirtual && called.IsVirtual && other.IsVirtual && other.Name == called.Name)
            );
        foreach (MethodBase candidate in candidates.Where(candidate => !candidate.IsAbstract))
        {
            if (candidate.DeclaringType != typeof(object) || candidate.Name is not (nameof(GetType) or nameof(ToString)))
            {
                Follow(candidate);
            }
        }

        return true;
    }
}

using System.Reflection;
using System.Reflection.Emit;

namespace DryadNet.Planner.Analysis;

/// <summary>What one of the program's methods names: the methods that it calls, the types that it makes, and the fields that it uses.</summary>
internal sealed class MethodUses
{
    private static readonly MemberCache<MethodBase, MethodUses> Known = new(method => new MethodUses(method));

    private MethodUses(MethodBase method)
    {
        Body = OwnCode.Read(method);
        Type? constrained = null;
        foreach ((Instruction instruction, MemberInfo? member) in Body ?? [])
        {
            OpCode code = instruction.Code;
            switch (member)
            {
                case MethodInfo called when constrained is { IsValueType: true } || (constrained is not null && called.IsStatic):
                    Calls.Add(OwnCode.Implementation(constrained, called));
                    break;
                case MethodInfo { IsVirtual: true } called when code != OpCodes.Call && code != OpCodes.Ldftn && called.IsOwn():
                    VirtualCalls.Add(called);
                    break;
                case MethodBase called:
                    Calls.Add(called);
                    break;
                case FieldInfo field
                    when field.IsOwn() || (field.IsStatic && field.IsPublic && !field.IsInitOnly && field.DeclaringType!.IsOfPackage()):
                    (code == OpCodes.Stfld || code == OpCodes.Stsfld ? Written : Read).Add(field);
                    if (field.IsStatic && code == OpCodes.Ldsflda && !field.FieldType.IsValueType)
                    {
                        Written.Add(field);
                    }

                    break;
                case Type type when code == OpCodes.Ldtoken || code == OpCodes.Box:
                    Types.Add(type);
                    break;
            }

            constrained = code == OpCodes.Constrained ? (Type)member! : null;
        }
    }

    /// <summary>Null if the method is not the program's own, or has no IL.</summary>
    public Step[]? Body { get; }

    public HashSet<MethodBase> Calls { get; } = [];

    /// <summary>The calls of methods that the program itself declared as virtual.</summary>
    public HashSet<MethodInfo> VirtualCalls { get; } = [];

    /// <summary>The types that it boxes or takes the typeof.</summary>
    public HashSet<Type> Types { get; } = [];

    public HashSet<FieldInfo> Read { get; } = [];

    public HashSet<FieldInfo> Written { get; } = [];

    public static MethodUses Of(MethodBase method) => Known[method];

    public static bool IsStateMachine(Type type) =>
        type.Name.StartsWith('<') && type.GetMethod("MoveNext", TypeFacts.DeclaredInstance) is not null;

    /// <summary>Whether it is a private field in which a class keeps what its own GetHashCode returns.</summary>
    public static bool KeepsHashCode(FieldInfo field) =>
        field is { IsPrivate: true, Name: [not '<', ..] }
        && field.FieldType is var type
        && (type == typeof(int) || type == typeof(int?))
        && field.DeclaringType!.GetMethod(nameof(GetHashCode), TypeFacts.DeclaredInstance, []) is { } hash
        && !hash.IsCompilerGenerated()
        && Of(hash).Read.Contains(field);
}

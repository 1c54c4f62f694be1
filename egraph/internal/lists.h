// The two lists that a class has. Most are short and there may be millions, so
// their memory belongs to pools, and a class holds only small handles.

#ifndef YOLK_EGRAPH_INTERNAL_LISTS_H_
#define YOLK_EGRAPH_INTERNAL_LISTS_H_

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <utility>
#include <vector>

#include "absl/types/span.h"
#include "egraph/internal/arena.h"
#include "egraph/node.h"
#include "support/check.h"

namespace yolk::egraph::internal {

// An array of nodes, which only a NodePool can lengthen.
class NodeList {
 public:
  Node* begin() const { return nodes_; }
  Node* end() const { return nodes_ + size_; }
  bool empty() const { return size_ == 0; }
  absl::Span<Node> span() const { return {nodes_, size_}; }

  void Truncate(size_t size) { size_ = size; }

 private:
  friend class NodePool;

  static constexpr int kSizeBits = 27;

  Node* nodes_ = nullptr;
  uint32_t size_ : kSizeBits = 0;
  uint32_t order_ : 32 - kSizeBits = 0;  // There is room for 2^order_ nodes.
};

class NodePool {
 public:
  // May move the list's nodes.
  void Append(NodeList& list, const Node& node) {
    if (list.nodes_ == nullptr) {
      list.nodes_ = Allocate(0);
    } else if (list.size_ >> list.order_ != 0) {
      Grow(list);
    }
    std::construct_at(list.end(), node);
    ++list.size_;
  }

  // Takes back the memory of a list that has had a node.
  void Release(const NodeList& list) {
    Unused*& first = unused_[list.order_];
    first = new (list.nodes_) Unused{first};
  }

 private:
  // What an array holds while no list has it.
  struct Unused {
    Unused* next;
  };

  Node* Allocate(int order) {
    Unused*& first = unused_[order];
    if (first == nullptr) return arena_.Allocate<Node>(size_t{1} << order);
    void* memory = std::exchange(first, first->next);
    return static_cast<Node*>(memory);
  }

  void Grow(NodeList& list) {
    YOLK_CHECK(list.order_ + 1 < NodeList::kSizeBits);
    Node* nodes = Allocate(list.order_ + 1);
    std::uninitialized_copy(list.begin(), list.end(), nodes);
    Release(list);
    list.nodes_ = nodes;
    ++list.order_;
  }

  Arena arena_;
  std::array<Unused*, NodeList::kSizeBits> unused_ = {};  // By order.
};

// Lists of classes, which are written far more often than read. They are
// linked, so that adding to one touches no old memory but its handle.
class UserPool {
 public:
  enum class List : uint32_t { kEmpty };

  void Add(List& list, ClassId user) {
    const Link link = {user, list};
    if (unused_ == List::kEmpty) {
      links_.push_back(link);
      YOLK_CHECK(links_.size() <= UINT32_MAX);
      list = static_cast<List>(links_.size());
    } else {
      list = std::exchange(unused_, links_[Index(unused_)].rest);
      links_[Index(list)] = link;
    }
  }

  // Whether `test` holds for each class. It gets the newest first.
  template <typename Test>
  bool All(List list, Test test) const {
    for (; list != List::kEmpty; list = links_[Index(list)].rest) {
      if (!test(links_[Index(list)].user)) return false;
    }
    return true;
  }

  // Empties `list` into `users`, the oldest first.
  void Take(List& list, std::vector<ClassId>& users) {
    users.clear();
    while (list != List::kEmpty) {
      Link& link = links_[Index(list)];
      users.push_back(link.user);
      list = std::exchange(link.rest, std::exchange(unused_, list));
    }
    std::ranges::reverse(users);
  }

 private:
  struct Link {
    ClassId user;
    List rest;
  };

  static size_t Index(List list) { return static_cast<size_t>(list) - 1; }

  BigVector<Link> links_;
  List unused_ = List::kEmpty;
};

}  // namespace yolk::egraph::internal

#endif  // YOLK_EGRAPH_INTERNAL_LISTS_H_
